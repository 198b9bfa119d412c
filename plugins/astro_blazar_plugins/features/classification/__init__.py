"""Features that tell blazar classes apart. The first word of a name is the input's family."""

from astro_blazar import FeatureSet, lazy

RECORDS = [
    FeatureSet(
        name="ecdf",
        summary="The ten deciles of the flux, the B-FlaP paper's inputs",
        reference="Chiaro et al. 2016, MNRAS 462, 3180",
        compute=lazy(f"{__name__}.ecdf:compute"),
    ),
    FeatureSet(
        name="gamma",
        summary="Light curve, spectrum and variability, from one gamma-ray catalog",
        compute=lazy(f"{__name__}.gamma:compute"),
    ),
    FeatureSet(
        name="multiwavelength",
        summary="gamma, and the radio, optical, X-ray and synchrotron peak of 3LAC or 4LAC",
        compute=lazy(f"{__name__}.multiwavelength:compute"),
    ),
]

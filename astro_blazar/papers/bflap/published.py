"""The figures that Chiaro et al. 2016 print."""

#: Sections 3.2 and 4.
BLAZARS = {
    "cut_bll": 0.566,
    "cut_fsrq": 0.770,
    "precision_bll": 0.9,
    "precision_fsrq": 0.9,
    "recall_bll": 0.84,
    "recall_fsrq": 0.69,
    "misclassified_bll": 0.05,
    "misclassified_fsrq": 0.12,
    "n_bll": 342,
    "n_fsrq": 154,
    "n_uncertain": 77,
    "to_be_identified_bll": 365,
    "to_be_identified_fsrq": 200,
}

#: Sections 3.3 and 4. The counts of the high tier leave out the very high one.
HSP = {
    "cut_very_high": 0.891,
    "cut_high": 0.8,
    "recall_very_high": 0.045,
    "recall_high": 0.15,
    "n_very_high": 15,
    "n_high": 38,
}
HSP_PRECISIONS = {"very_high": 0.9, "high": 0.75}
#: Candidates that 3LAC calls HSP, calls something else, or leaves unclassified.
HSP_AGREEMENT = {"very_high": (11, 0, 4), "high": (22, 8, 8)}

#: The column, its axis label, the value under which lie BL Lacs, and that over which lie FSRQs.
CROSS_CHECKS = {
    "photon index": ("photon_index", "Photon index", 2.25, 2.64),
    "variability index": ("Variability_Index", "Variability Index", 31, 5710),
    "radio flux": ("FRad", "Radio flux density (mJy)", 140, 2300),
}
#: The shares of BCUs on which the two methods agree or disagree, or that only one classifies.
OUTCOMES = ("agree", "disagree", "network only", "other only")
AGREEMENT = {
    "photon index": (0.63, 0.035, 0.30, 0.035),
    "variability index": (0.17, 0.002, 0.83, 0.0),
    "radio flux": (295 / 573, 0.08, 190 / 573, 0.06),
}

#: Section 6.1. The other spectra show no lines.
EMISSION_LINES = {
    "J0156.3+3913": 0.024,
    "J0904.3+4240": 0.673,
    "J1031.0+7440": 0.783,
    "J1647.4+4950": 0.550,
}
SPECTRA = (
    *("J0040.3+4049", "J0043.7-1117", "J0103.7+1323", "J0134.5+2638", "J0204.2+2420"),
    *("J0256.3+0335", "J0339.2-1738", "J0602.2+5314", "J0708.9+2239", "J0730.5-6606"),
    *("J1256.3-1146", "J1315.4+1130", "J1412.0+5249", "J1418.9+7731", "J1736.0+2033"),
    *("J2014.5+0648", *EMISSION_LINES),
)
SPECTRA_MISCLASSIFIED = ("J0904.3+4240", "J1031.0+7440")

#: The likelihood of BL Lac, from Table 3 and section 6.1.
LIKELIHOODS = {
    "J0002.2-4152": 0.877,
    "J0003.2-5246": 0.976,
    "J0003.8-1151": 0.952,
    "J0009.6-3211": 0.859,
    "J0012.4+7040": 0.022,
    "J0014.6+6119": 0.896,
    "J0015.7+5552": 0.835,
    "J0017.2-0643": 0.953,
    "J0019.1-5645": 0.650,
    "J0021.6-6835": 0.459,
    "J0028.6+7507": 0.749,
    "J0028.8+1951": 0.602,
    "J0030.2-1646": 0.981,
    "J0030.7-0209": 2.35e-4,
    "J0031.3+0724": 0.984,
    **EMISSION_LINES,
}

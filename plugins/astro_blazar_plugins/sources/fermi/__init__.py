"""Light curves from the Fermi Large Area Telescope."""

"""Where colours come from: pictures, addresses and image searches."""

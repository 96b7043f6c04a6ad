"""What every part reads and writes alike: pictures, keys, settings, stored files, downloads."""

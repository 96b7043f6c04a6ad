"""The templates that search for a favourite: `kandinsky` and `design`."""

"""Tables, migrations, and files in and out. Knows no torch and no web page."""

"""The web app: a thin shell over the use cases."""

"""Reads the XML of an .ods file as a stream, within the limits of an .xlsx file."""

"""Reads and writes the XML of an .xlsx file as a stream, within limits on its unpacked size.

openpyxl's own reader has no such limits, and it damages the `_xHHHH_` escapes in shared strings.
Only its knowledge of dates and built-in formats is used.
"""

"""What a table and a cell are, and the file formats that hold them. It knows no job.

A new file format is listed in `formats.py`, and a new kind of cell in `cells/kinds.py`.
"""

"""What a table and a cell are, and the file formats that hold them. It knows no job."""

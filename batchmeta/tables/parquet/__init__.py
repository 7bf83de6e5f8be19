"""The Parquet format: pyarrow's arrays, and how much memory a file takes to decode."""

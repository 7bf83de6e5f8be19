"""The site that is measured. The peers use its models too."""

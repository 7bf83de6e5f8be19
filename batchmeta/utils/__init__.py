"""Helpers that know nothing about jobs: text, JSON and the masking of secrets."""

"""The tables, pictures and page that both a results folder and an export have."""

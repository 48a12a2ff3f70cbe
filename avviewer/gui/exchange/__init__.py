"""The dialogs of exports and tables, and the PDF report."""

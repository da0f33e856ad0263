"""The report as plain blocks, which the window draws as a web page or a PDF."""

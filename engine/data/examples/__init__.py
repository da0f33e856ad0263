"""Generated and bundled tables, and the gallery of studies made from them."""

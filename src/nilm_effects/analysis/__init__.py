"""The household paper's statistics: tables in, tables out."""

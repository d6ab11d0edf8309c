"""The household paper's statistics, and the findings beside them: tables in, tables out."""

"""The proof of a whole path. Labels such as (P1) refer to the page "The proof of a path"."""

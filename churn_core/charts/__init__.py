"""Private: data in, Plotly figure out."""

"""Private: SHAP, LIME, their quality and the customer card."""

"""The default model's parts: four shapes of LightGBM and one additive logistic regression.

Their log-odds are added with fitted weights, so their SHAP values add up the same way. Only
``fitting`` learns; the other modules score, with NumPy alone unless the rows are many.
"""

"""The learners of the SAP HANA study, as policies. Each needs one of the extras."""

LEARNERS: dict[str, tuple[str, str | None]] = {
    "lightgbm": (f"{__name__}.lightgbm.LightGBM", "lightgbm"),
    "xgboost": (f"{__name__}.xgboost.XGBoost", "xgboost"),
    "catboost": (f"{__name__}.catboost.CatBoost", "catboost"),
    "random-forest": (f"{__name__}.random_forest.RandomForest", "sklearn"),
    "pointwise": (f"{__name__}.reinforcement.Pointwise", "rl"),
    "pairwise": (f"{__name__}.reinforcement.Pairwise", "rl"),
    "listwise": (f"{__name__}.reinforcement.Listwise", "rl"),
}
"""Each name's class, and the extra that it needs."""

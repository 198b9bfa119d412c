"""Fidor & Sitarek 2021: forecasting the flux."""

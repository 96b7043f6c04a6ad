"""From users' tables to ratings and predictors: joins, roles and pictures."""

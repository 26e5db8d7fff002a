-- As in the first, what follows "--postgres:" or "--sqlite:" is for that one alone.

-- Six bytes of a hash of each of the last few tickets that counted in this rating.
ALTER TABLE ratings ADD COLUMN counted_tickets BYTEA;

-- The rest of what a result started from and led to. Null in rows from before this version.
ALTER TABLE rating_changes ADD COLUMN rd_before DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN volatility_before DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN volatility DOUBLE PRECISION;
ALTER TABLE rating_changes ADD COLUMN games_before BIGINT;

-- It cost a result ten more pages. `participants` leads to the same rows.
DROP INDEX rating_changes_by_player;

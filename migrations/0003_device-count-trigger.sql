-- Apart from "stale", which depends on the time.
CREATE FUNCTION device_status(revoked_at timestamptz, reported_at timestamptz) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN CASE WHEN revoked_at IS NOT NULL THEN 'revoked' WHEN reported_at IS NULL THEN 'waiting' ELSE 'active' END;
--> statement-breakpoint
CREATE FUNCTION count_device() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO device_counts (group_name, proof_summary, status, partial, devices)
  SELECT OLD.group_name, OLD.proof_summary, device_status(OLD.revoked_at, OLD.reported_at), OLD.partial, -1 WHERE TG_OP <> 'INSERT'
  UNION ALL
  SELECT NEW.group_name, NEW.proof_summary, device_status(NEW.revoked_at, NEW.reported_at), NEW.partial, 1 WHERE TG_OP <> 'DELETE';
  RETURN NULL;
END;
$$;
--> statement-breakpoint
CREATE TRIGGER count_added_or_deleted AFTER INSERT OR DELETE ON devices FOR EACH ROW EXECUTE FUNCTION count_device();
--> statement-breakpoint
CREATE TRIGGER count_changed AFTER UPDATE OF group_name, proof_summary, revoked_at, reported_at, partial ON devices FOR EACH ROW
  WHEN (
    (OLD.group_name, OLD.proof_summary, device_status(OLD.revoked_at, OLD.reported_at), OLD.partial) IS DISTINCT FROM
    (NEW.group_name, NEW.proof_summary, device_status(NEW.revoked_at, NEW.reported_at), NEW.partial)
  ) EXECUTE FUNCTION count_device();
--> statement-breakpoint
INSERT INTO device_counts (group_name, proof_summary, status, partial, devices)
SELECT group_name, proof_summary, device_status(revoked_at, reported_at), partial, count(*) FROM devices GROUP BY 1, 2, 3, 4;
--> statement-breakpoint
-- With no key, a database that publishes its tables would otherwise refuse to delete from this one.
ALTER TABLE device_counts REPLICA IDENTITY FULL;
--> statement-breakpoint
-- Gives the planner figures for the new column.
ANALYZE devices;

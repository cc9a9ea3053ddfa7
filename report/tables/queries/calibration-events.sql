-- A run of the config "calibration_<kind>" records only events of that kind. totals.c fills in how many.
--
-- @needs driver-parts
CREATE TEMP VIEW calibration_parts AS
SELECT *, substr(config, length('calibration_') + 1) AS kind FROM driver_parts WHERE config GLOB 'calibration_*';

CREATE TEMP TABLE calibration_events(part INTEGER PRIMARY KEY, events);

-- RESAMPLE adds a row for each empty step, and the INTERPOLATE functions fill it from its neighbours.
CREATE TABLE readings (sensor VARCHAR, seen TIMESTAMP, degrees NUMBER(4,1));
INSERT INTO readings VALUES ('n', '2026-01-01 10:00', 1), ('n', '2026-01-01 10:30', 4), ('s', '2026-01-01 10:14', 9);
SELECT sensor, TO_CHAR(seen, 'MI'), made, TO_CHAR(bucket_start, 'MI'),
  INTERPOLATE_FFILL(degrees) OVER (PARTITION BY sensor ORDER BY seen),
    INTERPOLATE_BFILL(degrees) OVER (PARTITION BY sensor ORDER BY seen),
  INTERPOLATE_LINEAR(degrees) OVER (PARTITION BY sensor ORDER BY seen)
FROM readings RESAMPLE(USING seen INCREMENT BY INTERVAL '10 minutes' PARTITION BY sensor
  METADATA_COLUMNS IS_GENERATED() AS made, BUCKET_START())
ORDER BY 1, 2;
> n,00,false,00,1.0,1.0,1.0
> n,10,true,10,1.0,4.0,2.0
> n,20,true,20,1.0,4.0,3.0
> n,30,false,30,4.0,4.0,4.0
> s,10,true,10,,9.0,
> s,14,false,10,9.0,9.0,9.0

-- Numbers are resampled at multiples of the step, from the one at or below the least.
SELECT * FROM (SELECT $1 AS n, 'given' FROM VALUES (-3), (4)) RESAMPLE(USING n INCREMENT BY 2) ORDER BY n;
> -4,
> -3,given
> -2,
> 0,
> 2,
> 4,given

-- A step of a month follows the calendar.
SELECT d FROM (SELECT $1::DATE AS d FROM VALUES ('2026-01-01'),
  ('2026-03-01')) RESAMPLE(USING d INCREMENT BY INTERVAL '1 month') ORDER BY d;
> 2026-01-01
> 2026-02-01
> 2026-03-01

-- A step cannot mix weeks and days.
SELECT * FROM readings RESAMPLE(USING seen INCREMENT BY INTERVAL '1 week, 2 days');
! of months, of weeks, or of days

-- A number cannot be stepped by an interval.
SELECT * FROM readings RESAMPLE(USING degrees INCREMENT BY INTERVAL '1 day');
! must be a positive number

-- The output formats hold for results, and for conversions to text.
ALTER SESSION SET DATE_OUTPUT_FORMAT = 'DD.MM.YYYY', BINARY_OUTPUT_FORMAT = 'BASE64';
SELECT '2026-03-04'::DATE, '2026-03-04'::DATE || '', X'FF';
> 04.03.2026,04.03.2026,/w==

-- With WEEK_OF_YEAR_POLICY = 1, January 1 is in week 1, and ISO's weeks do not change.
ALTER SESSION SET DATE_OUTPUT_FORMAT = DEFAULT, WEEK_OF_YEAR_POLICY = 1, WEEK_START = 1;
SELECT '2027-01-01'::DATE AS d, WEEK(d), WEEKISO(d), YEAROFWEEK(d);
> 2027-01-01,1,53,2027

-- Nor do ISO's parts depend on WEEK_START.
ALTER SESSION SET WEEK_START = 3;
SELECT DATE_TRUNC(week_iso, d), LAST_DAY(d, week_iso), DATE_TRUNC(yearofweekiso, d), LAST_DAY(d, yearofweekiso),
  LAST_DAY(d, day) FROM (SELECT '2027-01-01'::DATE AS d);
> 2026-12-28,2027-01-03,2025-12-29,2027-01-03,2027-01-01

-- In a database that ignores the case of quoted names, they are stored in upper case.
CREATE DATABASE folded QUOTED_IDENTIFIERS_IGNORE_CASE = TRUE; CREATE TABLE "lower" ("a" INT); USE DATABASE main;
SELECT COUNT(a) FROM folded.public.LOWER;
> 0

-- Outside it, a quoted name heeds case again.
SELECT "a" FROM folded.public.LOWER;
! column "a" does not exist

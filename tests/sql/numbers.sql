-- A quotient has six more decimal places than its dividend, and is rounded.
SELECT 7/2, 2/7, 10.001/.001;
> 3.500000,0.285714,10001.000000000

-- Decimal sums and products are exact.
SELECT 0.1 + 0.2 = 0.3, 10.01 * 1.1;
> true,11.011

-- A remainder has the sign of the dividend.
SELECT -7 % 3;
> -1

-- A cast to an integer rounds halves away from zero.
SELECT 2.5::INT, -2.5::INT;
> 3,-3

-- A literal may have an exponent.
SELECT 1e3;
> 1000

-- Arithmetic is exact up to 38 digits.
SELECT 99999999999999999999999999999999999998 + 1, 1234567890123456.123456789012 * 1000000000.000000000001;
> 99999999999999999999999999999999999999,1234567890123456123458023.579890123456

-- A result of 39 digits is an error.
SELECT 99999999999999999999999999999999999999 + 1;
! out of range

-- Division by zero is an error, and not NULL.
SELECT 1 / 0;
! Division by zero

-- DIV0 gives 0 for a divisor of zero, and DIV0NULL for a NULL one too.
SELECT DIV0(1, 0), DIV0NULL(1, NULL);
> 0.000000,0.000000

-- A branch that is not taken cannot fail.
SELECT IFF(TRUE, 1, 1 / 0);
> 1.000000

-- ROUND takes halves away from zero unless told otherwise, and a negative scale rounds to the left of the point.
SELECT ROUND(2.5), ROUND(2.5, 0, 'HALF_TO_EVEN'), ROUND(1234, -2);
> 3,2,1200

-- CEIL goes up, FLOOR goes down and TRUNC goes toward zero.
SELECT CEIL(-1.5), FLOOR(-1.5), TRUNC(1.99, 1);
> -1,-2,1.9

-- A double is rounded as it is stored, and 2.675 is stored as a little less.
SELECT ROUND(2.675::FLOAT, 2);
> 2.67

-- Values past 64 bits compare and sort exactly.
CREATE TABLE wide
  AS SELECT * FROM VALUES (5), (-99999999999999999999999), (99999999999999999999999), (NULL), (-5),
  (-99999999999999999999998) v(n);
SELECT LISTAGG(n, ' ') WITHIN GROUP (ORDER BY n), MIN(n), MAX(n), SUM(n), COUNT_IF(n < 0) FROM wide;
> -99999999999999999999999 -99999999999999999999998 -5 5 99999999999999999999999,-99999999999999999999999,99999999999999999999999,-99999999999999999999998,3

-- Filters and descending sorts are exact past 64 bits too.
SELECT n FROM wide WHERE n < 0 OR 6 < n ORDER BY n DESC;
> 99999999999999999999999
> -5
> -99999999999999999999998
> -99999999999999999999999

-- NaN equals itself, and is above every other double.
SELECT 'NaN'::FLOAT = 'NaN'::FLOAT, 'NaN'::FLOAT > 1e300;
> true,true

-- Roots and powers are doubles, which print with no point when they are whole.
SELECT SQRT(16), POWER(2, 10);
> 4,1024

-- A double's halves round away from zero too.
SELECT ROUND(2.5::FLOAT), 2.5::FLOAT::INT, -2.5::FLOAT::INT;
> 3,3,-3

-- MOD has the sign of the dividend, and takes decimals.
SELECT MOD(-7, 3), MOD(4.5, 1.2);
> -1,0.9

-- ABS drops the sign, and SIGN gives it.
SELECT ABS(-1.5), SIGN(-3), SIGN(0);
> 1.5,-1,0

-- FACTORIAL is exact.
SELECT FACTORIAL(20);
> 2432902008176640000

-- WIDTH_BUCKET counts from 1, and the upper bound is beyond the last bucket.
SELECT WIDTH_BUCKET(25, 0, 100, 10), WIDTH_BUCKET(100, 0, 100, 10);
> 3,11

-- A cube root may be negative, and powers are doubles.
SELECT CBRT(-8), EXP(0), POW(2, 10);
> -2,1,1024

-- Half a turn is pi radians, or 180 degrees.
SELECT ROUND(PI(), 5), DEGREES(PI()), ROUND(RADIANS(90), 4);
> 3.14159,180,1.5708

-- ATAN2 takes y first, and finds the quadrant.
SELECT ROUND(ATAN2(1, -1), 4);
> 2.3562

-- The trigonometric functions work in radians.
SELECT ROUND(SIN(1), 4), ROUND(COS(1), 4), ROUND(TAN(1), 4), ROUND(COT(1), 4), ROUND(ASIN(0.5), 4),
  ROUND(ACOS(0.5), 4), ROUND(ATAN(1), 4);
> 0.8415,0.5403,1.5574,0.6421,0.5236,1.0472,0.7854

-- The hyperbolic functions have their values at 1.
SELECT ROUND(SINH(1), 4), ROUND(COSH(1), 4), ROUND(TANH(1), 4);
> 1.1752,1.5431,0.7616

-- The bitwise functions work in two's complement.
SELECT BITAND(12, 10), BITOR(12, 10), BITXOR(12, 10), BITNOT(0);
> 8,14,6,-1

-- Shifts have 128 bits, and keep the sign.
SELECT BITSHIFTLEFT(1, 70), BITSHIFTRIGHT(-16, 2);
> 1180591620717411303424,-4

-- SEQ1 and SEQ2 wrap at the largest signed value of their size.
SELECT MAX(a), MAX(b)
FROM (SELECT SEQ1() a, SEQ2() b, NORMAL(10, 2, RANDOM(1)) c FROM TABLE(GENERATOR(ROWCOUNT => 40000)));
> 127,32767

-- NORMAL has the mean and deviation that it is given.
SELECT ABS(AVG(c) - 10) < 0.1, ABS(STDDEV(c) - 2) < 0.1
FROM (SELECT SEQ1() a, SEQ2() b, NORMAL(10, 2, RANDOM(1)) c FROM TABLE(GENERATOR(ROWCOUNT => 40000)));
> true,true

-- The inverse hyperbolic functions have their values.
SELECT ROUND(ASINH(1), 4), ROUND(ACOSH(2), 4), ROUND(ATANH(0.5), 4);
> 0.8814,1.317,0.5493

-- HAVERSINE gives kilometres, here from New York to Los Angeles.
SELECT ROUND(HAVERSINE(40.7127, -74.0059, 34.05, -118.25), 6);
> 3936.385096

-- GETBIT counts from the lowest bit, and a negative number's high bits are set.
SELECT GETBIT(11, 3), GETBIT(11, 2), GETBIT(11, 100), GETBIT(-1, 127);
> 1,0,0,1

-- REGR_VALX and REGR_VALY give one argument, unless the other is NULL.
SELECT REGR_VALX(1, 10), REGR_VALY(1, 10), REGR_VALX(NULL, 10);
> 10,1,

-- The bitwise functions can be spelt with an underscore.
SELECT BIT_AND(6, 3), BIT_OR(6, 3), BIT_XOR(6, 3), BIT_NOT(6), BIT_SHIFTLEFT(6, 1), BIT_SHIFTRIGHT(6, 1);
> 2,7,5,-7,12,3

-- ZIPF of one element gives 1.
SELECT ZIPF(1, 1, RANDOM());
> 1

-- LN is the natural logarithm, and LOG takes its base first.
SELECT ROUND(LN(10), 6), LOG(2, 8), ROUND(LOG(10, 2), 5);
> 2.302585,3,0.30103

-- Zero has no logarithm.
SELECT LN(0);
! LN is not defined for 0

-- A square is never negative.
SELECT SQUARE(-3), SQUARE(1.5);
> 9,2.25

-- TRUNCATE goes toward zero, on either side of the point.
SELECT TRUNCATE(-1.99), TRUNCATE(1299, -2);
> -1,1200

-- SEQ8 counts from 0, with no gaps.
SELECT MIN(n), MAX(n), COUNT(DISTINCT n) FROM (SELECT SEQ8() n FROM TABLE(GENERATOR(ROWCOUNT => 5000)));
> 0,4999,5000

-- A remainder by zero is an error too.
SELECT MOD(1, 0);
! Division by zero

-- A negative number has no square root.
SELECT SQRT(-1);
! SQRT is not defined for -1

-- CEIL and FLOOR take a scale, on either side of the point.
SELECT CEIL(135.135, 1), CEIL(-975.975, -2), FLOOR(135.135, 2), FLOOR(-975.975, -1);
> 135.2,-900,135.13,-980

-- HALF_TO_EVEN goes up as well as down, whatever the sign.
SELECT ROUND(3.5, 0, 'HALF_TO_EVEN'), ROUND(-2.5, 0, 'HALF_TO_EVEN'), ROUND(0.125, 2, 'HALF_TO_EVEN');
> 4,-2,0.12

-- A value below WIDTH_BUCKET's range is in bucket 0, and the lower bound is in bucket 1.
SELECT WIDTH_BUCKET(-1, 0, 100, 10), WIDTH_BUCKET(0, 0, 100, 10);
> 0,1

-- DECFLOAT is decimal, with 38 digits and a wide exponent.
SELECT 0.1::DECFLOAT + 0.2::DECFLOAT, DECFLOAT '1e100' * 3, 1::DECFLOAT / 3;
> 0.3,3e100,0.33333333333333333333333333333333333333

-- Conversion drops trailing zeros, and there is no NaN.
SELECT TO_DECFLOAT('2.50'), TRY_TO_DECFLOAT('nan');
> 2.5,

-- A half is exact, so it rounds away from zero.
SELECT ROUND(2.345::DECFLOAT, 2);
> 2.35

-- Stored values compare and add by value, whatever their exponents.
CREATE TABLE amounts (d DECFLOAT); INSERT INTO amounts VALUES (-1), (10), (9.5), (DECFLOAT '-2e-50'), (10.0);
SELECT MIN(d), MAX(d), COUNT(DISTINCT d), SUM(d)::NUMBER(5,2), COUNT_IF(d > 9) FROM amounts;
> -1,10,4,28.50,3

-- Division by zero is an error, and not infinity.
SELECT 1::DECFLOAT / 0;
! Division by zero

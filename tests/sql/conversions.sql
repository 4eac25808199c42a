-- Text is converted where a number or a boolean is needed.
SELECT '1.5' + 1, 1 = '1', 'yes'::BOOLEAN;
> 2.5,true,true

-- TO_NUMBER reads a number by a format.
SELECT TO_NUMBER('1,234.56', '9,999.99', 10, 2);
> 1234.56

-- A TRY_ conversion gives the value, or NULL if there is none.
SELECT TRY_TO_NUMBER('1.5', 5, 1), TRY_CAST('x' AS INT);
> 1.5,

-- A binary value shows as hexadecimal, or as text if UTF-8 is asked for.
SELECT X'0aff', TO_CHAR(TO_BINARY('hi', 'UTF-8'), 'UTF-8');
> 0AFF,hi

-- Text that is no number is an error that quotes it.
SELECT 'abc'::INT;
! numeric value 'abc' is not recognized

-- A cast does not cut text short.
SELECT 'abc'::VARCHAR(2);
! too long

-- A scale of 38 is too large.
SELECT TO_NUMBER('0.5', 38, 38);
! the scale from 0 to the precision, below 38

-- A precision must be whole.
SELECT TO_NUMBER('12.5', 1.5);
! the precision must be

-- A cast of text rounds to the scale.
SELECT CAST('1.55' AS NUMBER(3, 1));
> 1.6

-- Text shows all of a number's scale.
SELECT TO_VARCHAR(1.5::NUMBER(3, 2));
> 1.50

-- TO_DECIMAL and TO_NUMERIC round, to a scale of 0 by default.
SELECT TO_DECIMAL('2.5'), TO_NUMERIC('2.55', 4, 1);
> 3,2.6

-- Their TRY_ forms give NULL for bad text, and for too many digits.
SELECT TRY_TO_DECIMAL('x'), TRY_TO_NUMERIC('999', 2, 0);
> \N,

-- A double's exponent needs digits.
SELECT TO_DOUBLE('1e3'), TRY_TO_DOUBLE('1e');
> 1000,

-- Only the known words are booleans.
SELECT TO_BOOLEAN('off'), TRY_TO_BOOLEAN('maybe');
> false,

-- Hexadecimal needs whole bytes, in either case.
SELECT TRY_TO_BINARY('4'), TRY_TO_BINARY('4a');
> ,4A

-- A time needs no seconds, and has no hour 25.
SELECT TRY_TO_TIME('25:00'), TRY_TO_TIME('1:02');
> ,01:02:00

-- NTZ has no zone, LTZ shows in the session's, and TZ keeps its own.
SELECT TO_TIMESTAMP_NTZ(86400), TO_TIMESTAMP_LTZ('2030-01-01 02:00 +0200'), TO_TIMESTAMP_TZ('2030-01-01 02:00 +0200');
> 1970-01-02 00:00:00.000,2030-01-01 00:00:00.000 +0000,2030-01-01 02:00:00.000 +0200

-- The TRY_ forms give NULL for what is no timestamp, and read a date as its midnight.
SELECT TRY_TO_TIMESTAMP('x'), TRY_TO_TIMESTAMP_NTZ('2030-02-30'), TRY_TO_TIMESTAMP_LTZ(''),
  TRY_TO_TIMESTAMP_TZ('2030-01-01');
> ,,,2030-01-01 00:00:00.000 +0000

-- TRY_CAST converts what it can, as CAST does.
SELECT TRY_CAST('12.5' AS INT), TRY_CAST('2024-02-29' AS DATE), TRY_CAST('2023-02-29' AS DATE);
> 13,2024-02-29,

-- DATE and TIME each take their part of a timestamp.
SELECT DATE('2024-02-29 13:14:15'::TIMESTAMP), TIME('2024-02-29 13:14:15'::TIMESTAMP);
> 2024-02-29,13:14:15

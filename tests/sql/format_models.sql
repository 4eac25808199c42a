-- A number's format has currency, groups, zeros and hexadecimal digits. It pads unless it has FM.
SELECT TO_CHAR(1234.5, 'FM$9,999.00'), '[' || TO_CHAR(-12.391, '999.99') || ']', TO_CHAR(255, 'XX'),
  TO_CHAR(7, 'FM000');
> "$1,234.50",[ -12.39],FF,007

-- MI leaves a space after a number that is not negative.
SELECT TO_CHAR(12.5, '0000.0MI');
> 0012.5 

-- Quoted text in a format is copied.
SELECT TO_CHAR('2030-03-04 15:06:07'::TIMESTAMP, 'YYYY "at" HH24');
> 2030 at 15

-- An unknown element of a format is an error.
SELECT TO_CHAR('2030-03-04'::DATE, 'YYYY-Q');
! Q is not an element

-- The short elements have no leading zeros.
SELECT TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'MO/D/Y H12:ME:S P');
> 3/4/26 5:6:7 A

-- Elements may be in lower case, and plain words are copied.
SELECT TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'hh24:mi hours, dd days');
> "05:06 hours, 04 days"

-- The short elements are read too.
SELECT TO_DATE('4.3.26', 'D.MO.Y');
> 2026-03-04

-- ISO's T needs no quotes.
SELECT TO_CHAR('2026-03-04 05:06:07'::TIMESTAMP, 'YYYY-MM-DDTHH24');
> 2026-03-04T05

-- TM gives the shortest text, with a scale, groups, a percentage or an exponent.
SELECT TO_CHAR(2.5::NUMBER(3,2), 'TM9'), TO_CHAR(2.5::NUMBER(3,2), 'TM'), TO_CHAR(98765.4, 'TM9(2,3)'),
  TO_CHAR(0.25, 'TM9%'), TO_CHAR(1500, 'TME');
> 2.50,2.5,"98,765.40",25%,1.5E3

-- A negative number in hexadecimal is its two's complement.
SELECT TO_CHAR(-2, '0XXX');
> FFFE

-- B leaves a whole part of zero blank.
SELECT TO_CHAR(0, 'B9.0');
>   .0

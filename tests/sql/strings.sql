-- Concatenation gives NULL for NULL, and converts numbers.
SELECT 'a' || NULL, CONCAT_WS('-', 'a', 1);
> ,a-1

-- Positions count characters, a negative one counts from the end, and a length may pass the end.
SELECT SUBSTR('żółw', 2, 2), SUBSTR('abc', -2), RIGHT('abc', 5);
> ół,bc,abc

-- LPAD adds, and TRIM removes, the characters that it is given.
SELECT LPAD(7, 3, '0'), TRIM('xxaxx', 'x');
> 007,a

-- REPLACE replaces every occurrence.
SELECT REPLACE('aXa', 'a', '');
> X

-- REVERSE reverses characters, and not bytes.
SELECT REVERSE('żb');
> bż

-- INITCAP makes the rest of each word lower case.
SELECT INITCAP('hello wORLD');
> Hello World

-- POSITION counts from 1.
SELECT POSITION('b' IN 'abc');
> 2

-- TRANSLATE drops a character that has no replacement.
SELECT TRANSLATE('abc', 'ab', 'x');
> xc

-- STRTOK skips empty parts, and SPLIT_PART counts them.
SELECT STRTOK('a..b', '.', 2), SPLIT_PART('a,,b', ',', 2);
> b,""

-- EDITDISTANCE is Levenshtein's distance.
SELECT EDITDISTANCE('kitten', 'sitting');
> 3

-- A literal takes a doubled quote, and hexadecimal and Unicode escapes.
SELECT 'it''s \x41\u00e9';
> it's Aé

-- CONCAT takes any number of arguments, and gives NULL if one is.
SELECT CONCAT('a', 1, 'b'), CONCAT('a', NULL);
> a1b,

-- Lengths are in characters, or in the bytes or bits of UTF-8.
SELECT CHAR_LENGTH('żó'), CHARACTER_LENGTH(''), OCTET_LENGTH('żó'), BIT_LENGTH('ż');
> 2,0,4,16

-- LOWER works beyond ASCII.
SELECT LOWER('ŻA');
> ża

-- LTRIM and RTRIM each trim one end.
SELECT LTRIM('xxaxx', 'x'), RTRIM('xxaxx', 'x');
> axx,xxa

-- SUBSTRING counts a negative start from the end.
SELECT SUBSTRING('abcde', -3, 2);
> cd

-- RPAD repeats its padding, and cuts text that is too long.
SELECT RPAD('ab', 5, 'xy'), RPAD('abc', 2);
> abxyx,ab

-- CHARINDEX starts at a position, and counts from the beginning.
SELECT CHARINDEX('an', 'banana', 3);
> 4

-- CONTAINS looks anywhere, and the other two at one end.
SELECT CONTAINS('tea', 'e'), STARTSWITH('tea', 'e'), ENDSWITH('tea', 'ea');
> true,false,true

-- Characters convert to and from their code points.
SELECT ASCII('A'), UNICODE('❄'), CHR(10052);
> 65,10052,❄

-- SOUNDEX is a letter and three digits.
SELECT SOUNDEX('Marsha');
> M620

-- STRTOK_TO_ARRAY splits at any of the delimiters, and keeps no empty token.
SELECT STRTOK_TO_ARRAY('a.b@@c', '.@')[2]::STRING;
> c

-- STRTOK_SPLIT_TO_TABLE numbers only the tokens that are not empty.
SELECT index, value FROM TABLE(STRTOK_SPLIT_TO_TABLE('a,,b', ','));
> 1,a
> 2,b

-- RTRIMMED_LENGTH leaves out only the trailing spaces.
SELECT RTRIMMED_LENGTH(' Åbc  ');
> 4

-- JAROWINKLER_SIMILARITY ignores case, is 0 for empty text, and rewards a common start.
SELECT JAROWINKLER_SIMILARITY('MARTHA', 'marhta'), JAROWINKLER_SIMILARITY('', ''),
  JAROWINKLER_SIMILARITY('abcdefghijklmnopq', 'abcdefghijklmnopz');
> 96,0,99

-- SOUNDEX_P123 keeps a second letter that has the code of the first.
SELECT SOUNDEX_P123('Scott');
> S230

-- SEARCH finds any of the words in any case, and a PHRASE only in order.
SELECT SEARCH(('red fox', 'den'), 'DEN owl'), SEARCH('red fox', 'fox red', SEARCH_MODE => 'PHRASE')
FROM (SELECT 'fox' AS a, 'x' AS b, 1) t;
> true,false

-- It searches the columns that a star stands for.
SELECT SEARCH((*), 'fox'), SEARCH((t.* EXCLUDE a), 'fox') FROM (SELECT 'fox' AS a, 'x' AS b, 1) t;
> true,false

-- PARSE_URL gives each part, and null for a parameter with no value.
SELECT PARSE_URL('https://a.test:8/x/y?k=1&j#top') AS u;
> "{""fragment"":""top"",""host"":""a.test"",""parameters"":{""j"":null,""k"":""1""},""path"":""x/y"",""port"":""8"",""query"":""k=1&j"",""scheme"":""https""}"

-- In permissive mode a bad URL gives an object with the error.
SELECT PARSE_URL('no scheme', 1):error;
> """scheme not specified"""

-- PARSE_IP gives a network's range, and an IPv6 address in full.
SELECT PARSE_IP('10.0.0.5/30', 'inet'):ipv4_range_start, PARSE_IP('::1', 'INET'):hex_ipv6::STRING;
> 167772164,00000000000000000000000000000001

-- SEARCH_IP finds an address that is within a network.
SELECT SEARCH_IP('from 10.0.0.5', '10.0.0.0/24'), SEARCH_IP('10.0.1.5', '10.0.0.0/24');
> true,false

-- REPEAT gives empty text for no repeats.
SELECT REPEAT('ab', 3), REPEAT('ab', 0);
> ababab,""

-- LEN counts characters, and SPACE makes them.
SELECT LEN('żó'), '[' || SPACE(3) || ']', LEN(SPACE(0));
> 2,[   ],0

-- INSERT replaces some characters from a position, which may be none.
SELECT INSERT('abcdef', 3, 2, 'zzz'), INSERT('abc', 2, 0, '-'), INSERT('abc', 1, 2, '');
> abzzzef,a-bc,c

-- CHAR is another name for CHR.
SELECT CHAR(65), CHAR(8364);
> A,€

-- The similarities are those on Snowflake's page.
SELECT JAROWINKLER_SIMILARITY($1, $2)
FROM VALUES ('Gute nacht', 'Ich weis nicht'), ('Ich weiß nicht', 'Ich wei? nicht'), ('Snowflake', 'Oracle'),
  ('święta', 'swieta');
> 56
> 98
> 61
> 77

-- SPLIT_PART counts a negative part from the end, takes 0 for 1, and gives empty text past the end.
SELECT SPLIT_PART('a.b.c', '.', -1), SPLIT_PART('a.b.c', '.', 0), SPLIT_PART('a.b.c', '.', 4);
> c,a,""

-- SPLIT keeps empty parts, and an empty separator splits nothing.
SELECT ARRAY_SIZE(SPLIT('|a||', '|')), SPLIT('abc', '')[0]::VARCHAR;
> 4,abc

-- SUBSTR takes position 0 for 1, and gives empty text for a length that is not positive.
SELECT SUBSTR('abc', 0, 2), SUBSTR('abc', 2, -1), LEFT('abc', -1);
> ab,"",""

-- CONCAT_WS does not skip a NULL.
SELECT CONCAT_WS('-', 'a', NULL, 'b');
> \N

-- TRIM removes only spaces unless it is told otherwise.
SELECT LENGTH(TRIM(' \ta\n '));
> 3

-- EDITDISTANCE stops at the maximum that it is given.
SELECT EDITDISTANCE('kitten', 'sitting', 2);
> 2

-- XMLGET finds a child by name and number, $ is its content and @ an attribute.
SELECT XMLGET(x, 'b', 1):"$", x:"@id", XMLGET(x, 'c')
FROM (SELECT PARSE_XML('<a id="7"> <b>x &amp; y</b> <b>2</b> </a>') AS x);
> 2,7,

-- XML is written back with its escapes, and without the space between elements.
SELECT TO_XML(XMLGET(x, 'b')), x::VARCHAR FROM (SELECT PARSE_XML('<a id="7"> <b>x &amp; y</b> <b>2</b> </a>') AS x);
> <b>x &amp; y</b>,"<a id=""7""><b>x &amp; y</b><b>2</b></a>"

-- CHECK_XML gives NULL for good XML, and a message for bad.
SELECT CHECK_XML('<a/>'), CHECK_XML('<a></b>');
> ,invalid XML at line 1: mismatched tag

-- TO_XML wraps a value that is not XML.
SELECT TO_XML([TRUE]);
> "<SnowflakeData type=""ARRAY""><e type=""BOOLEAN"">true</e></SnowflakeData>"

-- DISABLE_AUTO_CONVERT keeps digits as text.
SELECT TYPEOF(PARSE_XML('<a>1</a>', DISABLE_AUTO_CONVERT => TRUE):"$");
> VARCHAR

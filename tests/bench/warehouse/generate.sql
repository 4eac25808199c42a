-- Fills DuckDB with rows of the shape and distributions of TPC-H's. The names in braces are the sizes of the tables.
CREATE MACRO draw(i, salt, n) AS (md5_number_lower(i || '/' || salt) % n)::BIGINT;
CREATE MACRO pick(i, salt, words) AS split(words, ',')[1 + draw(i, salt, len(split(words, ',')))];
CREATE MACRO word(i, salt) AS pick(i, salt, 'special,requests,pending,quiet,final,parcels,bold,accounts,ideas,regular,slow,even,early,plain');
CREATE MACRO remark(i) AS concat_ws(' ', word(i, 'a'), word(i, 'b'), word(i, 'c'), word(i, 'd'));
CREATE MACRO hue(i, salt) AS CASE draw(i, salt, 92) WHEN 0 THEN 'green' WHEN 1 THEN 'forest' ELSE 'hue' || draw(i, salt, 92) END;
CREATE MACRO phone(i) AS (10 + draw(i, 'nation', 25)) || '-' || (1000000 + draw(i, 'phone', 8999999));
CREATE MACRO price(p) AS (90000 + p // 10 % 20001 + 100 * (p % 1000)) / 100;
CREATE MACRO source(p, k) AS (p + k * ({suppliers} // 4 + (p - 1) // {suppliers})) % {suppliers} + 1;
INSERT INTO region SELECT i, ['AFRICA', 'AMERICA', 'ASIA', 'EUROPE', 'MIDDLE EAST'][i + 1], remark(i) FROM range(5) t(i);
INSERT INTO nation SELECT i, n[:-3], n[-1], remark(i) FROM (SELECT i, split('ALGERIA 0,ARGENTINA 1,BRAZIL 1,CANADA 1,EGYPT 4,ETHIOPIA 0,FRANCE 3,GERMANY 3,INDIA 2,INDONESIA 2,IRAN 4,IRAQ 4,JAPAN 2,JORDAN 4,KENYA 0,MOROCCO 0,MOZAMBIQUE 0,PERU 1,CHINA 2,ROMANIA 3,SAUDI ARABIA 4,VIETNAM 2,RUSSIA 3,UNITED KINGDOM 3,UNITED STATES 1', ',')[i + 1] n FROM range(25) t(i));
INSERT INTO supplier SELECT i, 'Supplier#' || i, md5('s' || i)[:20], draw(i, 'nation', 25), phone(i), draw(i, 'balance', 1099999) / 100 - 999.99,
  IF(draw(i, 'complaint', 500) = 0, 'Customer has Complaints', remark(i)) FROM range(1, {suppliers} + 1) t(i);
INSERT INTO customer SELECT i, 'Customer#' || i, md5('c' || i)[:20], draw(-i, 'nation', 25), phone(-i), draw(-i, 'balance', 1099999) / 100 - 999.99,
  pick(i, 'segment', 'AUTOMOBILE,BUILDING,FURNITURE,MACHINERY,HOUSEHOLD'), remark(i) FROM range(1, {customers} + 1) t(i);
INSERT INTO part SELECT i, concat_ws(' ', hue(i, 1), hue(i, 2), hue(i, 3), hue(i, 4), hue(i, 5)), 'Manufacturer#' || 1 + draw(i, 'maker', 5),
  'Brand#' || 1 + draw(i, 'maker', 5) || 1 + draw(i, 'brand', 5),
  concat_ws(' ', pick(i, 't1', 'STANDARD,SMALL,MEDIUM,LARGE,ECONOMY,PROMO'), pick(i, 't2', 'ANODIZED,BURNISHED,PLATED,POLISHED,BRUSHED'),
    pick(i, 't3', 'TIN,NICKEL,BRASS,STEEL,COPPER')), 1 + draw(i, 'size', 50),
  pick(i, 'c1', 'SM,LG,MED,JUMBO,WRAP') || ' ' || pick(i, 'c2', 'CASE,BOX,BAG,JAR,PKG,PACK,CAN,DRUM'), price(i), word(i, 'p') FROM range(1, {parts} + 1) t(i);
INSERT INTO partsupp SELECT i, source(i, k), 1 + draw(i * 4 + k, 'stock', 9999), 1 + draw(i * 4 + k, 'cost', 99900) / 100, remark(i * 4 + k)
  FROM range(1, {parts} + 1) t(i), range(4) u(k) ORDER BY 1, 2;
INSERT INTO orders SELECT i, draw(i, 'customer', {customers} // 3) * 3 + 1 + draw(i, 'odd', 2),
  CASE WHEN d < DATE '1995-02-20' THEN 'F' WHEN d > DATE '1995-06-17' THEN 'O' ELSE 'P' END, 900 + draw(i, 'total', 40000000) / 100, d,
  pick(i, 'priority', '1-URGENT,2-HIGH,3-MEDIUM,4-NOT SPECIFIED,5-LOW'), 'Clerk#' || draw(i, 'clerk', 1000), 0, remark(i)
  FROM (SELECT i, DATE '1992-01-01' + draw(i, 'day', 2406)::INT d FROM range(1, {orders} + 1) t(i));
INSERT INTO lineitem SELECT o_orderkey, p, source(p, draw(j, 'source', 4)), k, q, q * price(p), draw(j, 'discount', 11) / 100, draw(j, 'tax', 9) / 100,
  IF(received <= DATE '1995-06-17', pick(j, 'flag', 'R,A'), 'N'), IF(shipped > DATE '1995-06-17', 'O', 'F'), shipped,
  o_orderdate + 30 + draw(j, 'commit', 61)::INT, received, pick(j, 'instruction', 'DELIVER IN PERSON,COLLECT COD,NONE,TAKE BACK RETURN'),
  pick(j, 'mode', 'REG AIR,AIR,RAIL,SHIP,TRUCK,MAIL,FOB'), remark(j)
  FROM (SELECT o_orderkey, o_orderdate, k, o_orderkey * 8 + k j, 1 + draw(j, 'part', {parts}) p, 1 + draw(j, 'quantity', 50) q,
          o_orderdate + 1 + draw(j, 'ship', 121)::INT shipped, shipped + 1 + draw(j, 'receipt', 30)::INT received
        FROM orders, range(1, 8) u(k) WHERE k <= 1 + draw(o_orderkey, 'lines', 7)) ORDER BY 1, 4;

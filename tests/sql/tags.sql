-- A table and a column have their own values of a tag.
CREATE TAG pii ALLOWED_VALUES 'high', 'low';
CREATE TABLE cards (owner VARCHAR, number VARCHAR WITH TAG (pii = 'high')) WITH TAG (pii = 'low');
INSERT INTO cards VALUES ('a', '1234');
SELECT SYSTEM$GET_TAG('pii', 'cards', 'table'), SYSTEM$GET_TAG('pii', 'cards.number', 'column'),
  SYSTEM$GET_TAG_ALLOWED_VALUES('pii');
> low,high,"[""high"",""low""]"

-- A tag takes only its allowed values.
ALTER TABLE cards SET TAG pii = 'none';
! allows the values

-- A tag's masking policy covers the tagged columns, and can read the column's and the table's values.
CREATE MASKING POLICY by_tag AS (v VARCHAR) RETURNS VARCHAR ->
  IFF(SYSTEM$GET_TAG_ON_CURRENT_COLUMN('main.public.pii') = 'high',
    SYSTEM$GET_TAG_ON_CURRENT_TABLE('main.public.pii'), v);
ALTER TAG pii SET MASKING POLICY by_tag;
SELECT * FROM cards;
> a,low

-- TAG_REFERENCES gives an object's tags, and where they are set.
SELECT tag_value, level FROM TABLE(INFORMATION_SCHEMA.TAG_REFERENCES('cards', 'table'));
> low,TABLE

-- A column inherits its table's tag unless it has its own.
SELECT column_name, tag_value FROM TABLE(INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS('cards', 'table')) ORDER BY 1;
> NUMBER,high
> OWNER,low

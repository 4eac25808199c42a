-- A UUID is kept in lower case, compares in any case, and converts to text and through a VARIANT.
CREATE TABLE tokens (id UUID DEFAULT UUID_STRING(), n INT);
INSERT INTO tokens VALUES ('0A1B2C3D-0000-4000-8000-00000000000F', 1); INSERT INTO tokens (n) VALUES (2);
SELECT id, UPPER(SUBSTR(id, 1, 4)), SYSTEM$TYPEOF(LEFT(id, 2)) <> 'UUID', {'id': id}:id::UUID = id
FROM tokens WHERE id = '0a1b2c3d-0000-4000-8000-00000000000F';
> 0a1b2c3d-0000-4000-8000-00000000000f,0A1B,true,true

-- TO_UUID reads either case, and TRY_TO_UUID gives NULL for anything else.
SELECT TO_UUID('0A1B2C3D-0000-4000-8000-00000000000F'), TRY_TO_UUID('0a1b');
> 0a1b2c3d-0000-4000-8000-00000000000f,

-- GET_DDL shows the type.
SELECT GET_DDL('table', 'tokens') LIKE '%ID UUID%';
> true

-- A column of UUIDs takes nothing else.
INSERT INTO tokens VALUES ('0a1b2c3d', 3);
! is not a UUID

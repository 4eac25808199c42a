-- What format 6 added: clones that share rows. Write it to `sql` after fill-5.sql, and keep the store likewise.
CREATE TABLE bulk_clone CLONE bulk;
UPDATE bulk SET s = 'source' WHERE n = 10;
DELETE FROM bulk_clone WHERE n = 11;
ALTER TABLE bulk_clone ADD COLUMN extra INT;

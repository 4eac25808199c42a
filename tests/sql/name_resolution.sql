-- A function that has a built-in one's name is made with a warning.
CREATE FUNCTION getbit(n INT, m INT) RETURNS INT AS '100';
> "Function GETBIT successfully created. Warning: a built-in function has that name, so call this one with its schema."

-- A name without a schema means the built-in function, if there is one.
SELECT getbit(2, 1), public.getbit(2, 1);
> 1,100

-- So it does for a table function.
CREATE FUNCTION to_query(s VARCHAR) RETURNS TABLE (n INT) AS 'SELECT 100';
SELECT * FROM TABLE(to_query('SELECT 1')), TABLE(public.to_query('SELECT 1'));
> 1,100

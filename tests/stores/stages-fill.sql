-- What stages-6.tar.gz holds. It was mounted with s3://b mapped to a folder.
CREATE ROLE dev;
GRANT USAGE ON DATABASE main TO ROLE dev;
GRANT USAGE ON SCHEMA main.public TO ROLE dev;
CREATE USER dan PASSWORD = 'pw' DEFAULT_ROLE = dev;
GRANT ROLE dev TO USER dan;
CREATE STAGE ours URL = 's3://b/public/';
CREATE STAGE theirs URL = 's3://b/public/';
GRANT USAGE ON STAGE ours TO ROLE dev;
GRANT OWNERSHIP ON STAGE theirs TO ROLE dev;

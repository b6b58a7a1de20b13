/* The database's tables, and the marks in its header that say whose and which they are. */
#pragma once

#define SCHEMA_APPLICATION_ID 1347571526 /* "PROF" */
#define SCHEMA_VERSION 1

/* Makes the tables and views in an empty database. */
extern const char schema_sql[];

# Makes what the guide's reader has from Apache Sqoop: two imported tables, and a saved job that has missed a row.

sqoop eval --connect "$DB_URL" --username "$DB_USER" --password-file "$PASSWORD_FILE" --query "
    CREATE TABLE customers (id int PRIMARY KEY, name varchar(40));
    INSERT INTO customers VALUES (1, 'Ada'), (2, 'Ben');
    CREATE TABLE orders (id int PRIMARY KEY, item varchar(40));
    INSERT INTO orders VALUES (1, 'kettle'), (2, 'teapot'), (3, 'mug'), (4, 'tray'), (5, 'spoon')"

# A merge onto nothing copies text to HDFS byte for byte, without the seconds that the hdfs command takes to start.
upload() {
    mkdir -p "$1" nothing
    touch nothing/part-m-00000
    cat >"$1/part-m-00000"
    sqoop merge --new-data "file://$PWD/$1" --onto "file://$PWD/nothing" --target-dir "$DATA_DIR/$1" \
        --columns id,text --merge-key id
}
printf '%s\n' 1,Ada 2,Ben | upload customers
printf '%s\n' 1,kettle 2,teapot 4,tray | upload orders

# The job's store is in Apache Sqoop's format, with only the properties that a migration needs.
mkdir .sqoop
{
    echo "CREATE MEMORY TABLE SQOOP_SESSIONS(JOB_NAME VARCHAR(64),PROPNAME VARCHAR(128),PROPVAL VARCHAR(1024),PROPCLASS VARCHAR(32))"
    echo "INSERT INTO SQOOP_SESSIONS VALUES('orders','sqoop.tool','import','schema')"
    while read -r name value; do
        echo "INSERT INTO SQOOP_SESSIONS VALUES('orders','$name','$value','SqoopOptions')"
    done
} >.sqoop/metastore.db.script <<END
db.connect.string $DB_URL
db.username $DB_USER
db.password.file $PASSWORD_FILE
db.table orders
hdfs.target.dir $DATA_DIR/orders
hdfs.append.dir true
hdfs.file.format TextFile
mapreduce.num.mappers 4
incremental.mode AppendRows
incremental.col id
incremental.last.value 4
codegen.output.delimiters.field 44
codegen.output.delimiters.record 10
codegen.output.delimiters.escape 0
codegen.output.delimiters.enclose 0
codegen.output.delimiters.enclose.required false
codegen.input.delimiters.field 0
codegen.input.delimiters.record 0
codegen.input.delimiters.escape 0
codegen.input.delimiters.enclose 0
codegen.input.delimiters.enclose.required false
END

# Leads the process group of one cluster, and ends the cluster when its standard
# input closes, as it does however the parent ends.
# Arguments: the cluster's folder, and "true" to keep that folder.

# A JVM has no handler for ALRM, so it ends at once, and this shell does not.
trap '' ALRM HUP
read -r _
kill -s ALRM 0
kill -s CONT 0

# A container leaves the group, but only after it has written its id here.
for file in "$1"/node*/local/nmPrivate/application_*/container_*/*.pid; do
  read -r container <"$file" && kill -s KILL -- "-$container"
done

# A process that is still dying may add a file during the first try.
[ "$2" = true ] || rm -rf "$1" || { sleep 1 && rm -rf "$1"; }
kill -s KILL 0

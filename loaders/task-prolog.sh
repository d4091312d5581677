#!/bin/sh
# Earlier releases of hatmpi loaded a bundle from here, so slurm.conf may still name this file. It
# does nothing. Take it out of TaskProlog: env.sh and the module choose by partition.

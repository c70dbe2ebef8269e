# Snakemake reads this whenever it runs the Snakefile beside this folder.
force-use-threads: true # a process for each job would spend most of its time on imports
scheduler: greedy
keep-going: true # one failing spec does not stop the others

# binreg holds a lock that dies with its process, writes outputs whole and names them by their content.
nolock: true
ignore-incomplete: true
drop-metadata: true
rerun-triggers: mtime

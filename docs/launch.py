"""Submit the job that the workflow's variables describe. Usage: launch.py PROJECT JOB_DIR"""

import json
import os
import subprocess
import sys

from infx_recipes import CompileError, Project

project, job = sys.argv[1:]
try:
    bound = Project.open(project).bind_environment(os.environ)
    recipe = bound.write_job(job)
except CompileError as error:
    sys.exit(str(error))
for warning in bound.warnings:
    print(warning, file=sys.stderr)

# submit.sh gives srtctl the cluster file, the workspace and the point's variables, then these arguments.
result = subprocess.run([recipe.with_name("submit.sh"), "--json", "-y"], stdout=subprocess.PIPE, text=True)

# One line of JSON for each job, and a bound recipe is one job. Prose goes to stderr.
lines = result.stdout.splitlines()
reply = json.loads(lines[-1]) if lines else {"error": f"exit status {result.returncode}"}
if reply.get("status") != "submitted":
    sys.exit(f"srtctl submitted nothing: {reply.get('error') or reply.get('status')}")
print(f"Submitted job {reply['slurm_job_id']} to {bound.cluster}, fingerprint {bound.fingerprint}")

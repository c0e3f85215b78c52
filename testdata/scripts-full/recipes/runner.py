"""Stands in for a CI system: runs the shell steps of a recipe, and knows only the keys that the recipes use.

    runner.py github WORKFLOW [INPUT=VALUE...]    prints the outputs of each job's steps as JSON
    runner.py gitlab FILE
    runner.py kubernetes FILE                     prints the exit codes of each index's pods as JSON
    runner.py scripts ACTION                      writes the action's scripts to step-N.bash

Jobs get a clone of the repository $ORIGIN in a folder under $WORK, and leave artifacts in $WORK/artifacts.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

WORK = Path(os.environ["WORK"])
ARTIFACTS = WORK / "artifacts"


def load(path):
    return yaml.safe_load(Path(path).read_text())


def scratch():
    return Path(tempfile.mkdtemp(prefix="job", dir=WORK))


def run(command, folder, env):
    return subprocess.run(command, cwd=folder, env={**os.environ, **env}, stdout=sys.stderr).returncode


def clone():
    """A shallow clone with a detached HEAD, as both systems make."""
    folder = scratch()
    subprocess.run(["git", "clone", "-q", "--depth", "1", "file://" + os.environ["ORIGIN"], folder], check=True)
    subprocess.run(["git", "checkout", "-q", "--detach"], cwd=folder, check=True)
    return folder


def expand(mapping, context):
    """Fills in ${{ NAME }}; an unknown name is an error."""
    return {key: re.sub(r"\$\{\{ (\S+) \}\}", lambda m: context[m[1]], str(text)) for key, text in mapping.items()}


def prefixed(prefix, mapping):
    return {prefix + key: value for key, value in mapping.items()}


def run_action(inputs, folder, env):
    action = load(Path(os.environ["REPO"], "action.yml"))
    context = prefixed("inputs.", {name: inputs.get(name, "") for name in action["inputs"]})
    temp, code = scratch(), 0
    env = {**env, "RUNNER_TEMP": temp, "GITHUB_ACTION_PATH": os.environ["REPO"], "PATH": os.environ["PATH"],
           "GITHUB_STEP_SUMMARY": WORK / "step-summary.md"}
    for step in action["runs"]["steps"]:
        assert "${{" not in step["run"], "an expression is pasted into a script"
        script, output, path = temp / "script", temp / "output", temp / "path"
        for file, text in (script, step["run"]), (output, ""), (path, ""):
            file.write_text(text)
        step_env = {**env, **expand(step.get("env", {}), context), "GITHUB_OUTPUT": output, "GITHUB_PATH": path}
        code = code or run([step["shell"], "--noprofile", "--norc", "-eo", "pipefail", script], folder, step_env)
        outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
        context |= prefixed(f"steps.{step.get('id')}.outputs.", outputs)
        env["PATH"] = ":".join([*path.read_text().splitlines(), env["PATH"]])
    return code, expand({name: output["value"] for name, output in action["outputs"].items()}, context)


def github_job(steps, context):
    failure = 0
    for step in steps:
        if failure and step.get("if") != "always()":
            continue
        given = expand(step.get("with", {}), context)
        match step["uses"].partition("@")[0]:
            case "actions/checkout":
                folder = clone()
            case "your-org/codepapr":
                failure, outputs = run_action(given, folder, expand(step.get("env", {}), context))
                context |= prefixed(f"steps.{step['id']}.outputs.", outputs)
                print(json.dumps(outputs))
            case "actions/upload-artifact":
                (ARTIFACTS / given["name"]).mkdir(parents=True, exist_ok=True)
                for path in filter(os.path.exists, given["path"].splitlines()):
                    shutil.copy(path, ARTIFACTS / given["name"])
            case other:
                sys.exit(f"unknown action {other}")
    return failure


def github(workflow, *inputs):
    context = prefixed("inputs.", dict(given.split("=", 1) for given in inputs)) | {"secrets.ANTHROPIC_API_KEY": "not-a-real-key"}
    codes = []
    for job in load(workflow)["jobs"].values():
        matrix = job.get("strategy", {}).get("matrix", {})
        for values in itertools.product(*matrix.values()):
            codes.append(github_job(job["steps"], context | prefixed("matrix.", dict(zip(matrix, values)))))
    return max(codes)


def gitlab(file):
    pipeline = load(file)
    for name, job in pipeline.items():
        if "script" not in job:
            continue
        folder = clone()
        for needed in job.get("needs", []):
            shutil.copytree(ARTIFACTS / needed, folder, dirs_exist_ok=True)
        code = run(["bash", "-eo", "pipefail", "-c", "\n".join(job["script"])], folder, pipeline["variables"])
        for path in job.get("artifacts", {}).get("paths", []):
            shutil.copytree(folder / path, ARTIFACTS / name / path, dirs_exist_ok=True)
        if code:
            return code


def run_pod(pod, config, index):
    root, (container,) = scratch(), pod["containers"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in container["volumeMounts"]:
        path, volume = Path(f"{root}{mount['mountPath']}"), volumes[mount["name"]]
        if "persistentVolumeClaim" in volume:
            ARTIFACTS.mkdir(exist_ok=True)
            path.symlink_to(ARTIFACTS)
            continue
        path.mkdir()
        if volume.get("configMap") == {"name": config["metadata"]["name"]}:
            for name, text in config["data"].items():
                (path / name).write_text(text)
    command = container["command"] + container["args"]
    assert not re.search(r"\$[($]", " ".join(command)), "Kubernetes would expand this itself"
    env = {variable["name"]: variable["value"] for variable in container["env"]}
    env |= {"REPOSITORY": "file://" + os.environ["ORIGIN"], "JOB_COMPLETION_INDEX": str(index)}
    return run(command, f"{root}{container['workingDir']}", env)


def kubernetes(file):
    config, job = yaml.safe_load_all(Path(file).read_text())
    spec = job["spec"]
    (rule,) = spec["podFailurePolicy"]["rules"]
    assert (rule["action"], rule["onExitCodes"]["operator"]) == ("FailIndex", "NotIn")
    for index in range(spec["completions"]):
        codes = [run_pod(spec["template"]["spec"], config, index)]
        while codes[-1] in rule["onExitCodes"]["values"] and len(codes) <= spec["backoffLimitPerIndex"]:
            codes.append(run_pod(spec["template"]["spec"], config, index))
        print(json.dumps({"codes": codes}))


def scripts(action):
    for number, step in enumerate(load(action)["runs"]["steps"]):
        Path(f"step-{number}.bash").write_text(step["run"])


sys.exit({"github": github, "gitlab": gitlab, "kubernetes": kubernetes, "scripts": scripts}[sys.argv[1]](*sys.argv[2:]))

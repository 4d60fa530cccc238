# Two sandboxes run this at once. One moves an empty directory under a rule and back, and the other fills it.
print("ready", flush=True)
input()
done, end = 0, time.time() + 1
while time.time() < end or done < 10:
    assert not os.path.lexists("site/hooks")
    try:
        if sys.argv[1] == "move":
            if os.path.exists("site"):
                os.rename("site", "x")
            os.rename("x", "site")
        else:
            try:
                write("x/hooks")
            finally:
                os.unlink("x/hooks")
        done += 1
    except OSError:
        if time.time() > end + 20:
            raise
if sys.argv[1] == "move" and os.path.exists("site"):
    os.rename("site", "x")

# By the time that an event in "moving" is read, that name may be a link to another tree.
os.symlink("real", "link")
os.mkdir("moving")
for _ in range(300):
    for name in "hidden", "plain":
        os.mkdir("moving/" + name)
        os.rmdir("moving/" + name)
    os.rename("moving", "aside")
    os.rename("link", "moving")
    time.sleep(0.001)
    os.rename("moving", "link")
    os.rename("aside", "moving")

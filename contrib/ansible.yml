# Publishes a bundle, or a site's folder, on each host that has a prefix of its own:
#   ansible-playbook -i HOSTS ansible.yml -e bundles=$PWD/bundles -e prefix=/opt/hatmpi
# hatmpi runs there, because only the prefix knows its history and the other partitions' bundles.
- name: Publish MPI tuning
  hosts: all
  gather_facts: false
  vars:
    hatmpi: hatmpi
    share: 100%
  tasks:
    - name: Make room for the bundles
      ansible.builtin.tempfile:
        state: directory
      register: scratch
      changed_when: false

    - name: Install them
      block:
        - name: Copy them
          ansible.builtin.copy:
            src: "{{ bundles }}/"
            dest: "{{ scratch.path }}/bundles"
            mode: preserve
          changed_when: false

        - name: Read the history
          ansible.builtin.stat:
            path: "{{ prefix }}/history.yaml"
          register: before

        - name: Run hatmpi install
          ansible.builtin.command:
            argv: ["{{ hatmpi }}", install, "{{ scratch.path }}/bundles", --prefix, "{{ prefix }}", --share, "{{ share }}"]
          changed_when: false

        - name: See whether users get anything new
          ansible.builtin.stat:
            path: "{{ prefix }}/history.yaml"
          register: after
          changed_when: after.stat.checksum != before.stat.checksum | default("")
      always:
        - name: Remove the copy
          ansible.builtin.file:
            path: "{{ scratch.path }}"
            state: absent
          changed_when: false
